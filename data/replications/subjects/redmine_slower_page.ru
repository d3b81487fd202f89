# Redmine, whose list of issues builds strings that it never uses.
require "/usr/share/redmine/config/environment"
IssuesController.before_action(only: :index) { 150_000.times.map { |number| "row #{number}" } }
run Rails.application
