class SessionsController < ApplicationController
  def new
    render plain: "Log in"
  end

  def create
    session[:user] = params.require(:user)
    redirect_to orders_path
  end
end
