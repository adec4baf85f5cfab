# Run with: java -jar target/mailroom.jar test -c examples/shifts/mailroom.yaml

- name: a repeat, a late event and a bad one leave each shift right
  events: events.jsonl
  targets:
    shifts:
      - {shift_id: 7, status: booked, site: Harbour Cafe, pay: $18.50, staff_id: 31, at: 1767261900000}
      - {shift_id: 8, status: cancelled, site: North Depot, pay: $21.00, reason: storm warning, at: 1767262800000}
  failed:
    - no value for docIdField

- name: a booking updates an existing shift, and is forwarded
  given:
    shifts:
      - {shift_id: 9, status: open, site: Old Mill, at: 1000}
  events:
    - event_id: {string: b1}
      event: {string: shiftBooked}
      properties: {BookingProperties: {shift_id: {int: 9}, staff_id: {int: 12}}}
      created_at: {long: 2000}
  targets:
    shifts:
      - {shift_id: 9, status: booked, site: Old Mill, staff_id: 12, at: 2000}
  published:
    shift-changes:
      - {shift_id: 9, status: booked, staff_id: 12, at: 2000}

- name: an unknown event type, and a body that is not JSON, go to failed
  events:
    - {event_id: {string: x1}, event: {string: shiftSwapped}}
    - "<shift/>"
  targets:
    shifts: []
  failed:
    - no route for the event type "shiftSwapped"
    - not JSON
