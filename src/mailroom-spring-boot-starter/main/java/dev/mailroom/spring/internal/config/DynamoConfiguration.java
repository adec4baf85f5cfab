package dev.mailroom.spring.internal.config;

import dev.mailroom.dynamodb.DynamoStore;
import dev.mailroom.internal.aws.Aws;
import dev.mailroom.spring.MailroomProperties;
import dev.mailroom.spring.internal.ApplicationStore;
import dev.mailroom.spring.internal.AwsClients;
import dev.mailroom.spring.internal.StartRefused;
import java.util.Map;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;

/** The store in the DynamoDB table that a property names. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnStore(MailroomProperties.StoreType.DYNAMODB)
public final class DynamoConfiguration {
  @Bean
  DynamoStore mailroomStore(
      ObjectProvider<DynamoDbClient> own, AwsClients clients, MailroomProperties properties) {
    DynamoDbClient client =
        own.getIfAvailable(
            () ->
                clients.make(
                    "dynamodb", DynamoDbClient.builder(), Aws.regionOf(table(properties))));
    DynamoStore store = DynamoStore.of(client, table(properties), Map.of());
    StartRefused.check("the store", store::verify);
    return store;
  }

  @Bean
  ApplicationStore mailroomApplicationStore(DynamoStore store, MailroomProperties properties) {
    return new ApplicationStore(
        store,
        null,
        null,
        "the DynamoDB table %s; only what a listener publishes or adds to its DynamoTransaction commits exactly once"
            .formatted(table(properties)));
  }

  private static String table(MailroomProperties properties) {
    String table = properties.dynamodb().table();
    if (table == null || table.isBlank()) {
      throw new StartRefused(
          "the store in DynamoDB needs mailroom.dynamodb.table; set that, or set mailroom.store to none");
    }
    return table;
  }
}
