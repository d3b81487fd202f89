# Five public projects of 100 issues, each with three notes.
Setting.notified_events = []
User.current = author = User.find_by!(login: "admin")
author.update_column(:must_change_passwd, false) # So that an experiment can log in with Redmine's default password.
tracker = Tracker.first

(0...5).each do |number|
  project = Project.create!(name: "Project #{number}", identifier: "p#{number}", is_public: true)
  (0...100).each do |position|
    issue = Issue.create!(project: project, tracker: tracker, author: author,
                          subject: "Issue #{position}", description: "Some *marked up* text. " * 20)
    (0...3).each { |note| Journal.create!(journalized: issue, user: author, notes: "Note #{note}") }
  end
end
