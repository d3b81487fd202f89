require "test_helper"

class ShoppingTest < ActionDispatch::IntegrationTest
  setup { post login_path, params: { user: "ada" } }

  test "lists the books" do
    get books_path
    assert_includes response.body, "First by Ada"
  end

  test "shows the order form" do
    get orders_path
    assert_includes response.body, "Second by Bo"
  end
end
