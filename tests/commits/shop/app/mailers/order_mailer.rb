class OrderMailer < ActionMailer::Base
  def catalogue(lines)
    mail(from: "shop@example.com", to: "reader@example.com", subject: "Catalogue", body: lines.join("\n"))
  end
end
