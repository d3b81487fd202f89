require "test_helper"

class CatalogueJobTest < ActiveJob::TestCase
  test "mails the catalogue" do
    CatalogueJob.perform_now
    assert_includes ActionMailer::Base.deliveries.last.body, "First by Ada"
  end
end
