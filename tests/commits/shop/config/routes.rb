Rails.application.routes.draw do
  resources :books, only: %i[index show]
  resources :orders, only: %i[index create]
  get "login" => "sessions#new"
  post "login" => "sessions#create"
end
