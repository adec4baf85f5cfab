package dev.mailroom.chaos;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromN;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromS;

import dev.mailroom.Message;
import dev.mailroom.dynamodb.DynamoTransaction;
import dev.mailroom.store.TransactionIterator;
import java.util.Map;
import java.util.function.ToLongFunction;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.TransactWriteItem;
import software.amazon.awssdk.services.dynamodb.model.Update;

/** Runs the tally as actions of its own, in Mailroom's transaction. */
public record DynamoWorker(Tally tally) implements TransactionIterator<DynamoTransaction> {
  private static final String TABLE = System.getenv("STORE");

  @Override
  public void handle(Message message, DynamoTransaction tx) throws Exception {
    tally.apply(message.json(Input.class), new Actions(tx), tx);
  }

  private record Actions(DynamoTransaction tx) implements Ledger {
    @Override
    public Counter read(String target, int id) {
      Map<String, AttributeValue> item =
          tx.client()
              .getItem(get -> get.tableName(TABLE).key(key(target, id)).consistentRead(true))
              .item();
      ToLongFunction<String> field =
          name -> Long.parseLong(item.getOrDefault(name, fromN("0")).n());
      return new Counter(
          field.applyAsLong("turn"), field.applyAsLong("last"), field.applyAsLong("bumps"));
    }

    @Override
    public void write(String target, int id, long turn, long last) {
      send(
          update(target, id, Map.of("turn", turn, "last", last))
              .updateExpression("SET #turn = :turn, #last = :last")
              .conditionExpression("attribute_not_exists(#turn) OR #turn < :turn"));
    }

    @Override
    public void add(String target, int id, Map<String, Long> amounts) {
      send(
          update(target, id, amounts)
              .updateExpression(
                  amounts.keySet().stream()
                      .map(name -> "#" + name + " :" + name)
                      .collect(joining(", ", "ADD ", ""))));
    }

    private void send(Update.Builder update) {
      tx.add(TransactWriteItem.builder().update(update.build()).build());
    }

    private static Update.Builder update(String target, int id, Map<String, Long> values) {
      return Update.builder()
          .tableName(TABLE)
          .key(key(target, id))
          .expressionAttributeNames(
              values.keySet().stream().collect(toMap(name -> "#" + name, name -> name)))
          .expressionAttributeValues(
              values.keySet().stream()
                  .collect(toMap(name -> ":" + name, name -> fromN("" + values.get(name)))));
    }

    private static Map<String, AttributeValue> key(String target, int id) {
      return Map.of("_pk", fromS(target + "#" + id), "_sk", fromS("own"));
    }
  }
}
