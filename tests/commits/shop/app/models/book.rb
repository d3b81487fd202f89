class Book < ActiveRecord::Base
  belongs_to :author
  scope :with_authors, -> { includes(:author) }

  def self.credits
    with_authors.map { |book| book.author.name }.join(", ")
  end
end
