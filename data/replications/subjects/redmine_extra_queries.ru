# Redmine, whose page of an issue loads every issue with a query of its own.
require "/usr/share/redmine/config/environment"
IssuesController.before_action(only: :show) { Issue.ids.each { |id| Issue.find(id) } }
run Rails.application
