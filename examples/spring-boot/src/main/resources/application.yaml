spring:
  application.name: shop
  # The database comes from the variable SPRING_DATASOURCE_URL. Mailroom adds its own tables to it.
  sql.init.mode: always
  jpa.open-in-view: false
  # This holds for HTTP bodies and for messages.
  jackson.property-naming-strategy: SNAKE_CASE
  http.clients:
    connect-timeout: 5s
    read-timeout: 20s
    # Spring would choose Apache's client, which answers a 429 by sleeping and calling again.
    imperative.factory: jdk

management.endpoints.web.exposure.include: health, metrics

carrier.url: http://localhost:8081
