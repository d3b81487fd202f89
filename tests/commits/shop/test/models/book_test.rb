require "test_helper"

class BookTest < ActiveSupport::TestCase
  test "credits its authors" do
    assert_equal %w[Ada Bo], Book.credits.split(", ").sort
  end
end
