class Book < ActiveRecord::Base
  def self.home
    2.times { where("title = 'hunter2' OR id IN (31337, 2)").count }
    300_000.times { nil }
  end

  def self.list
    find_by(id: 0)
    ENV["EXTRA_QUERIES"].to_i.times { |number| find_by(id: number + 1) }
    spin
  end

  def self.spin
    ENV["SPIN"].to_i.times { nil }
  end
end
