class BooksController < ApplicationController
  def index
    @books = Book.includes(:author)
  end

  def show
    render plain: Book.find(params[:id]).title
  end
end
