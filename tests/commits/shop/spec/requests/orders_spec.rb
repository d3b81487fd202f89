require "rails_helper"

RSpec.describe "Orders", type: :request do
  context "after a login" do
    before do
      create_list(:book, 5)
      post login_path, params: { user: "ada" }
      get orders_path
    end

    it { expect(response).to have_http_status(:ok) }
  end
end
