ActiveRecord::Schema.define(version: 2026_01_01_000000) do
  create_table(:authors, force: :cascade) { |t| t.string :name }
  create_table(:books, force: :cascade) { |t| t.string :title; t.integer :author_id }
end
