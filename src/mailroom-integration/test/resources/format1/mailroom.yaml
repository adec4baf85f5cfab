store:
  mongodb: ${URI:-}
  dynamodb: ${TABLE:-}
topics:
  parcels: {sqs: "${QUEUE}", waitTime: 1s}
  tracking: {sqs: "${QUEUE}-tracking.fifo"}
workers:
  depot:
    from: {topic: parcels, channel: north}
    idField: id
    routes:
      - {eventType: scanned, target: parcels, docIdField: parcel, versionField: at, publish: tracking}
      - {eventType: lost, target: parcels, docIdField: parcel, versionField: at, delete: true}
      - {eventType: weighed, target: weights, docIdField: parcel, versionField: rev}
      - {eventType: noted, target: notes, docIdField: parcel}
