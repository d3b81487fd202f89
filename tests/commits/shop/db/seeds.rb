30.times { |number| Book.create!(title: "Book #{number}", author: Author.create!(name: "Author #{number}")) }
