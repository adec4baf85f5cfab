package dev.mailroom.spring;

import dev.mailroom.spring.internal.config.ConsoleConfiguration;
import dev.mailroom.spring.internal.config.DynamoConfiguration;
import dev.mailroom.spring.internal.config.HealthConfiguration;
import dev.mailroom.spring.internal.config.ListenerConfiguration;
import dev.mailroom.spring.internal.config.MongoConfiguration;
import dev.mailroom.spring.internal.config.OutboxConfiguration;
import dev.mailroom.spring.internal.config.PostgresConfiguration;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Import;

/** Sets up the store, the {@link MailroomPublisher} and every {@link MailroomListener}. */
@AutoConfiguration(
    afterName =
        "org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration",
    beforeName = {
      "org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration",
      "org.springframework.boot.health.autoconfigure.application.AvailabilityHealthContributorAutoConfiguration",
      "org.springframework.boot.health.autoconfigure.actuate.endpoint.AvailabilityProbesAutoConfiguration"
    })
@EnableConfigurationProperties(MailroomProperties.class)
@Import({
  ListenerConfiguration.class,
  PostgresConfiguration.class,
  MongoConfiguration.class,
  DynamoConfiguration.class,
  OutboxConfiguration.class,
  HealthConfiguration.class,
  ConsoleConfiguration.class
})
public final class MailroomAutoConfiguration {}
