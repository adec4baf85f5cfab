package dev.mailroom.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The steps of docs/from-node.md, with a route file as in_out_box_processor has it. */
class CutOverIT {
  @TempDir Path folder;

  @Test
  void goesOnWhereTheOldProcessorStopped() throws Exception {
    Project project = new Project(folder);
    MongoCollection<Document> inbox = project.database.getCollection("inbox");
    Files.writeString(
        folder.resolve("routes.js"),
        """
        const opened = [{ $project: { _id: 0, shift_id: '$properties.id.int', status: 'open' } }];

        module.exports = [
          { eventType: 'shiftOpened', pipeline: opened, docIdField: 'shift_id' },
          { eventType: 'shiftClosed', pipeline: [{ $project: { shift_id: '$properties.id.int', status: 'closed' } }], docIdField: 'shift_id' },
          { eventType: 'shiftClosed', publish: 'plain' },
        ];
        """);
    inbox.insertOne(event("shiftOpened", 1));
    project
        .database
        .getCollection("shifts")
        .insertOne(Document.parse("{shift_id: 1, status: 'closed'}"));
    Instant stopped = Instant.now().plusMillis(2);
    project.config(
        """
        topics:
          events: {collection: inbox, startFrom: "%s", insertsOnly: true}
          plain: {collection: outbox}
        workers:
          shifts: {from: events, eventTypeField: event.string, target: shifts, routes: routes.js}
        """,
        stopped);
    project.start("check", "--connect").exitsWith(0);
    inbox.updateMany(Filters.empty(), Updates.set("archived", true));
    inbox.insertMany(
        List.of(event("shiftOpened", 2), event("shiftOpened", 3), event("shiftClosed", 3)));

    project.drain();

    assertThat(project.database.getCollection("shifts").find())
        .extracting(shift -> shift.get("shift_id") + " " + shift.get("status"))
        .containsExactlyInAnyOrder("1 closed", "2 open", "3 closed");
    assertThat(project.count("outbox", "{createdAt: {$type: 'date'}}")).isOne();
  }

  @Test
  void failsTheCheckOnWhatWouldStopTheStart() throws Exception {
    Project project = new Project(folder);
    project
        .database
        .getCollection("shifts")
        .insertMany(List.of(new Document("n", 7), new Document("n", 7)));
    project.database.runCommand(Document.parse("{create: 'inbox', capped: true, size: 9999}"));
    project.config(
        """
        topics: {events: {collection: inbox}}
        workers: {shifts: {from: events, routes: [{target: shifts, docIdField: n}]}}
        """);

    assertThat(project.start("check", "--connect").exitsWith(1).err().lines())
        .satisfiesExactly(
            line -> assertThat(line).contains("\"inbox\" is a capped collection"),
            line -> assertThat(line).contains("such as 7"));
  }

  private static Document event(String type, int shift) {
    return Document.parse(
        "{event: {string: '%s'}, properties: {id: {int: %d}}}".formatted(type, shift));
  }
}
