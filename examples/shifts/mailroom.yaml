# yaml-language-server: $schema=../../docs/mailroom.schema.json
#
# Keeps one document for each shift, from events that may repeat or come out of order, and
# forwards each change.

store: # set one of the three variables
  mongodb: ${MONGODB_URI:-}
  mongodbSecret: ${MONGODB_SECRET:-}
  dynamodb: ${MAILROOM_TABLE:-}

topics:
  shift-events:
    sqs: ${EVENTS_QUEUE:-shift-events}
  shift-changes:
    sqs: ${CHANGES_QUEUE:-shift-changes.fifo}

workers:
  shifts:
    from: shift-events
    eventTypeField: event.string
    idField: event_id.string
    routes:
      - eventType: shiftOpened
        pipeline:
          - $project:
              shift_id: $properties.ShiftProperties.shift_id.int
              status: open
              site: $properties.ShiftProperties.site.string
              pay: $properties.ShiftProperties.pay.string
              at: $created_at.long
        target: shifts
        docIdField: shift_id
        versionField: at
        publish: shift-changes

      - eventType: shiftBooked
        pipeline:
          - $project:
              shift_id: $properties.BookingProperties.shift_id.int
              status: booked
              staff_id: $properties.BookingProperties.staff_id.int
              at: $created_at.long
        target: shifts
        docIdField: shift_id
        versionField: at
        publish: shift-changes

      - eventType: shiftCancelled
        pipeline:
          - $project:
              shift_id: $properties.CancelProperties.shift_id.int
              status: cancelled
              reason: $properties.CancelProperties.reason.string
              at: $created_at.long
        target: shifts
        docIdField: shift_id
        versionField: at
        publish: shift-changes
