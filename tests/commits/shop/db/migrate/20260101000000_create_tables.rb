class CreateTables < ActiveRecord::Migration[6.1]
  def change
    create_table(:authors) { |t| t.string :name }
    create_table(:books) { |t| t.string :title; t.integer :author_id }
  end
end
