package dev.mailroom.dynamodb.internal;

import dev.mailroom.Outage;
import java.util.List;
import software.amazon.awssdk.services.dynamodb.model.ResourceNotFoundException;
import software.amazon.awssdk.services.dynamodb.model.TimeToLiveDescription;
import software.amazon.awssdk.services.dynamodb.model.TimeToLiveSpecification;
import software.amazon.awssdk.services.dynamodb.model.TimeToLiveStatus;

/** Creates Mailroom's table and checks its settings. */
public record TableAdmin(Table table) {
  /** Creates the table, or finishes an interrupted creation. Returns a line that says which. */
  public String create() {
    return table.orOutage(this::createOrFinish);
  }

  private String createOrFinish() {
    boolean exists = exists();
    if (!exists) {
      table.client.createTable(Table.definition(table.name));
    }
    table.client.waiter().waitUntilTableExists(request -> request.tableName(table.name));
    if (!expiresItems()) {
      TimeToLiveSpecification ttl =
          TimeToLiveSpecification.builder().enabled(true).attributeName(Table.EXPIRES).build();
      table.client.updateTimeToLive(
          request -> request.tableName(table.name).timeToLiveSpecification(ttl));
    }
    return exists ? "the table " + table.name + " exists" : "made the table " + table.name;
  }

  /** Throws {@link Outage} if the index is missing, as no outbox record would ever be found. */
  public void verifyIndex() {
    if (table.orOutage(() -> table.describe(table.name)).globalSecondaryIndexes().stream()
        .noneMatch(index -> index.indexName().equals(Table.INDEX))) {
      throw new Outage(
          "the DynamoDB table \"%s\" lacks the index \"%s\"; add it, keys only, on the strings %s and %s"
              .formatted(table.name, Table.INDEX, Table.LIST, Table.ORDER));
    }
  }

  public List<String> warnings() {
    return table.orOutage(this::expiresItems)
        ? List.of()
        : List.of("the table's time to live is off, so marks pile up; run init");
  }

  private boolean exists() {
    try {
      table.describe(table.name);
      return true;
    } catch (ResourceNotFoundException e) {
      return false;
    }
  }

  /**
   * Returns whether time to live is on. Throws if it is on another attribute: a table has only one,
   * so marks would never expire and documents might.
   */
  private boolean expiresItems() {
    TimeToLiveDescription setting =
        table
            .client
            .describeTimeToLive(
                request -> request.tableName(table.name).overrideConfiguration(Table.DEADLINE))
            .timeToLiveDescription();
    TimeToLiveStatus status = setting.timeToLiveStatus();
    boolean isOn = status == TimeToLiveStatus.ENABLED || status == TimeToLiveStatus.ENABLING;
    if (isOn && !Table.EXPIRES.equals(setting.attributeName())) {
      throw new Outage(
          "the DynamoDB table \"%s\" has its time to live on \"%s\", so marks never expire; turn it off, and run init to put it on %s"
              .formatted(table.name, setting.attributeName(), Table.EXPIRES));
    }
    return isOn;
  }
}
