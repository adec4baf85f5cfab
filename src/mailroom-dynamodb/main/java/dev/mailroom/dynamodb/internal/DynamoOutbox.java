package dev.mailroom.dynamodb.internal;

import static java.util.stream.Collectors.toSet;

import dev.mailroom.Outage;
import dev.mailroom.internal.Backoff;
import dev.mailroom.outbox.spi.Numbering;
import dev.mailroom.outbox.spi.OutboxLog;
import dev.mailroom.outbox.spi.OutboxLog.Slot;
import dev.mailroom.outbox.spi.OutboxRecord;
import dev.mailroom.outbox.spi.TimerLog;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ObjLongConsumer;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.QueryResponse;
import software.amazon.awssdk.services.dynamodb.model.TransactGetItem;
import software.amazon.awssdk.services.dynamodb.model.TransactGetItemsResponse;
import software.amazon.awssdk.services.dynamodb.model.TransactWriteItem;
import software.amazon.awssdk.services.dynamodb.model.TransactionCanceledException;

/**
 * The outbox in DynamoDB. Each lane is a partition, sorted by sequence. The index lags, so it is
 * used only to find the lanes, whose records are then read consistently.
 */
public final class DynamoOutbox implements OutboxLog {
  private static final String KIND = "outbox";

  /** The start of the partition key of every outbox item. */
  public static final String PREFIX = Table.partition(KIND, "");

  private static final String SEQUENCE = "sequence";
  private static final String PREVIOUS = "previous";
  private static final String PROBLEM = "problem";
  private static final int LANES_PER_SHARD = 10;
  private static final int KEYS_PER_PAGE = 50;
  private static final int RECORDS_PER_LANE = 25;
  private static final Backoff BACKOFF = new Backoff(10, 200);

  private final Table table;

  /** Where the next scan of each topic's shard starts, so that every lane gets its turn. */
  private final Map<String, String> cursors = new ConcurrentHashMap<>();

  private final FreshRecords fresh = new FreshRecords();

  private final DynamoTimers timers;

  public DynamoOutbox(CommitPlanner planner) {
    this.table = planner.table();
    this.timers = new DynamoTimers(planner, this);
  }

  @Override
  public TimerLog timers() {
    return timers;
  }

  /** Remembers records that may just have committed, so that they are found without the index. */
  public void expect(List<OutboxRecord> records) {
    records.forEach(fresh::add);
  }

  @Override
  public Optional<Slot> slotOf(UnaryOperator<String> keyAttributes) {
    String partition = keyAttributes.apply(Table.PK);
    String sequence = keyAttributes.apply(Table.SK).split("#", 2)[0];
    return (partition.startsWith(PREFIX) && sequence.matches("\\d{1,18}"))
        ? Optional.of(new Slot(partition.substring(PREFIX.length()), Long.parseLong(sequence)))
        : Optional.empty();
  }

  /** Returns the actions that add records. Transactions with one key conflict on its counter. */
  static List<TransactWriteItem> write(Table table, List<OutboxRecord> records) {
    List<String> lanes = List.copyOf(Numbering.countedLanes(records));
    List<Map<String, AttributeValue>> counters =
        table.inParallel(lanes, lane -> table.get(Table.keyOf("lane", lane)));
    Map<String, Long> stored = new HashMap<>();
    for (int i = 0; i < lanes.size(); i++) {
      AttributeValue last = counters.get(i).get(SEQUENCE);
      stored.put(lanes.get(i), last == null ? 0 : Long.parseLong(last.n()));
    }
    Numbering numbering = new Numbering(stored);
    List<TransactWriteItem> actions = new ArrayList<>();
    for (OutboxRecord staged : records) {
      String lane = staged.lane();
      BsonValue previous = new BsonInt64(numbering.last(lane));
      OutboxRecord record = numbering.number(staged);
      ChunkedItems.split(
              PREFIX + lane,
              "" + record.sequence(),
              record.toBson().append(PREVIOUS, previous),
              Table.listed(list(record.topic()), lane, lane))
          .forEach(item -> actions.add(table.put(item)));
    }
    for (int i = 0; i < lanes.size(); i++) {
      AttributeValue last = AttributeValue.fromN("" + numbering.last(lanes.get(i)));
      actions.add(
          new TransactAction(table.name, Table.keyOf("lane", lanes.get(i)))
              .ifHas(counters.get(i).get(SEQUENCE), SEQUENCE)
              .put(Table.join(Map.of(SEQUENCE, last), Table.expiring(Numbering.COUNTER_LIFETIME))));
    }
    return actions;
  }

  @Override
  public List<OutboxRecord> pending(String topic, String shards, Set<String> skippedLanes) {
    List<OutboxRecord> page = listed(topic, shards, skippedLanes);
    while (page.isEmpty()) {
      Map<String, String> lanesById =
          fresh.page(
              topic, lane -> shards.indexOf(lane.charAt(0)) >= 0 && !skippedLanes.contains(lane));
      if (lanesById.isEmpty()) {
        break;
      }
      page = pendingIn(Set.copyOf(lanesById.values()));
      if (page.isEmpty()) {
        fresh.forget(lanesById.keySet());
      }
    }
    return page;
  }

  private List<OutboxRecord> listed(String topic, String shards, Set<String> skippedLanes) {
    Set<String> skipped = new HashSet<>(skippedLanes);
    while (true) {
      Set<String> lanes =
          table
              .fromAllShards(
                  shard -> shards.contains(shard) ? lanes(topic, shard, skipped) : Set.<String>of())
              .collect(toSet());
      List<OutboxRecord> page = pendingIn(lanes);
      if (lanes.isEmpty() || !page.isEmpty()) {
        return page;
      }
      // The index still lists lanes that were just emptied.
      skipped.addAll(lanes);
    }
  }

  /** Finds lanes in a shard. Each page starts after a lane, so a long lane costs nothing extra. */
  private Set<String> lanes(String topic, String shard, Set<String> skipped) {
    String cursor = cursors.getOrDefault(topic + "#" + shard, Table.START);
    Set<String> found = new HashSet<>();
    String after = cursor;
    boolean fromStart = cursor.equals(Table.START);
    while (found.isEmpty()) {
      QueryResponse page = table.list(list(topic), shard, after, KEYS_PER_PAGE);
      boolean more = !page.lastEvaluatedKey().isEmpty();
      for (Map<String, AttributeValue> item : page.items()) {
        if (found.size() == LANES_PER_SHARD) {
          more = true;
          break;
        }
        after = Table.text(item, Table.ORDER);
        if (!skipped.contains(after)) {
          found.add(after);
        }
      }
      if (!more) {
        after = Table.START;
        if (fromStart) {
          break;
        }
        fromStart = true;
      }
    }
    cursors.put(topic + "#" + shard, after);
    return found;
  }

  @Override
  public List<OutboxRecord> pendingIn(Set<String> lanes) {
    List<OutboxRecord> page = new ArrayList<>();
    for (List<String> batch : Table.batches(List.copyOf(lanes))) {
      table.orOutage(() -> table.inParallel(batch, this::read)).forEach(page::addAll);
      if (page.size() >= PAGE_RECORDS
          || page.stream().mapToLong(record -> record.body().length()).sum() >= PAGE_CHARACTERS) {
        break;
      }
    }
    return page;
  }

  /**
   * Reads a lane's first records. A transaction's items become visible one by one, so a query can
   * see a record before its predecessor. Each record therefore names its predecessor, and is
   * returned only after that one, or once that one is known to be removed.
   */
  private List<OutboxRecord> read(String lane) {
    for (int tries = 1; tries <= 5; tries++) {
      List<BsonDocument> documents = ChunkedItems.read(table, PREFIX + lane, RECORDS_PER_LANE);
      if (documents.isEmpty()) {
        return List.of();
      }
      long last = previous(documents.get(0));
      if (last == 0 || isGone(lane, last)) {
        List<OutboxRecord> records = new ArrayList<>();
        for (int i = 0; i < documents.size() && previous(documents.get(i)) == last; i++) {
          records.add(OutboxRecord.fromBson(documents.get(i)));
          last = records.get(i).sequence();
        }
        return records;
      }
      BACKOFF.sleepAfter(tries);
    }
    throw new Outage("an outbox record stays locked by a DynamoDB transaction");
  }

  @Override
  public List<OutboxRecord> at(List<Slot> slots) {
    return table
        .orOutage(
            () ->
                table.inParallel(
                    slots,
                    slot -> ChunkedItems.get(table, PREFIX + slot.lane(), "" + slot.sequence())))
        .stream()
        .flatMap(Optional::stream)
        .map(OutboxRecord::fromBson)
        .toList();
  }

  /** Checks with a transactional read, which unlike a query notices a write in progress. */
  private boolean isGone(String lane, long sequence) {
    TransactGetItem get =
        TransactGetItem.builder()
            .get(item -> item.tableName(table.name).key(Table.key(PREFIX + lane, "" + sequence)))
            .build();
    try {
      TransactGetItemsResponse answer =
          table.client.transactGetItems(
              request -> request.transactItems(get).overrideConfiguration(Table.DEADLINE));
      return answer.responses().stream()
          .allMatch(response -> response == null || response.item().isEmpty());
    } catch (TransactionCanceledException underWay) {
      return false;
    }
  }

  @Override
  public void remove(List<OutboxRecord> records) {
    table.forEach(records, this::remove);
    fresh.forget(records.stream().map(OutboxRecord::id).toList());
  }

  private void remove(OutboxRecord record) {
    int parts = ChunkedItems.mostParts(record.toBson());
    ChunkedItems.remove(table, PREFIX + record.lane(), "" + record.sequence(), parts);
  }

  @Override
  public void forEach(String topic, ObjLongConsumer<String> visitor) {
    table
        .fromAllShards(shard -> slotsIn(topic, shard))
        .forEach(slot -> visitor.accept(slot.lane(), slot.sequence()));
  }

  private List<Slot> slotsIn(String topic, String shard) {
    return table
        .keys(list(topic), shard, Table.START, null)
        .flatMap(item -> slotOf(name -> Table.text(item, name)).stream())
        .toList();
  }

  @Override
  public void noteProblem(OutboxRecord record, String problem) {
    table.runOrOutage(() -> table.setIfThere(key(record), PROBLEM, AttributeValue.fromS(problem)));
  }

  @Override
  public Optional<String> problemOf(OutboxRecord record) {
    return table.getText(key(record), PROBLEM);
  }

  private static Map<String, AttributeValue> key(OutboxRecord record) {
    return Table.key(PREFIX + record.lane(), "" + record.sequence());
  }

  @Override
  public boolean takeLease(String name, String owner, Duration lease) {
    long now = Instant.now().toEpochMilli();
    AttributeValue self = AttributeValue.fromS(owner);
    AttributeValue until = AttributeValue.fromN("" + (now + lease.toMillis()));
    return table.putIf(
        Table.join(Map.of("owner", self, "until", until), Table.keyOf("relay", name)),
        "attribute_not_exists(#o) OR #o = :o OR #u <= :now",
        Map.of("#o", "owner", "#u", "until"),
        Map.of(":o", self, ":now", AttributeValue.fromN("" + now)));
  }

  @Override
  public boolean hasTrigger() {
    return true;
  }

  private static long previous(BsonDocument document) {
    return document.getNumber(PREVIOUS).longValue();
  }

  private static String list(String topic) {
    return KIND + "#" + topic;
  }
}
