# This file is only for the mailroom command. The application does not read it.
store:
  postgres: ${SPRING_DATASOURCE_URL}
topics:
  orders: {sqs: orders}
  shipments: {sqs: shipments}
