class OrdersController < ApplicationController
  before_action { redirect_to login_path unless session[:user] }

  def index
    @books = Book.includes(:author)
  end

  def create
    CatalogueJob.perform_later
    head :created
  end
end
