require "rails_helper"

RSpec.describe CatalogueJob, type: :job do
  it "mails the catalogue" do
    create_list(:book, 4)
    expect { described_class.perform_now }.to change(ActionMailer::Base.deliveries, :size).by(1)
  end
end
