class CatalogueJob < ActiveJob::Base
  def perform
    lines = Book.includes(:author).map { |book| "#{book.title} by #{book.author.name}" }
    OrderMailer.catalogue(lines).deliver_now
  end
end
