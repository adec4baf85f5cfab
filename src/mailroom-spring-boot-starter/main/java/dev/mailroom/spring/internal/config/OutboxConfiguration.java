package dev.mailroom.spring.internal.config;

import dev.mailroom.JsonCodec;
import dev.mailroom.Metrics;
import dev.mailroom.Publisher;
import dev.mailroom.outbox.Outbox;
import dev.mailroom.spi.Tracer;
import dev.mailroom.spring.MailroomProperties;
import dev.mailroom.spring.MailroomProperties.StoreType;
import dev.mailroom.spring.internal.ApplicationStore;
import dev.mailroom.spring.internal.Broker;
import dev.mailroom.spring.internal.OutboxTopics;
import dev.mailroom.spring.internal.RelayLifecycle;
import dev.mailroom.spring.internal.StartRefused;
import dev.mailroom.spring.internal.transaction.OutboxPublisher;
import java.util.Optional;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.util.function.SingletonSupplier;

/** The publisher and the relay of an application that has a store. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnStore({StoreType.POSTGRES, StoreType.MONGODB, StoreType.DYNAMODB})
public final class OutboxConfiguration {
  @Bean
  @Lazy(false)
  OutboxTopics mailroomTopics(
      ApplicationContext context,
      ApplicationStore store,
      MailroomProperties properties,
      Broker broker,
      JsonCodec json,
      Metrics metrics) {
    Outbox outbox = store.store().outbox().useJson(json).reportTo(metrics);
    Optional.ofNullable(properties.failedRetention())
        .ifPresent(
            time ->
                StartRefused.check(
                    "mailroom.failed-retention", () -> store.store().keepFailedFor(time)));
    context.getBeanProvider(Tracer.class).ifAvailable(outbox::traceWith);
    String application =
        context.getEnvironment().getProperty("spring.application.name", "application");
    return new OutboxTopics(
        store.store(), broker, properties, context.getBeansOfType(Publisher.class), application);
  }

  @Bean
  OutboxPublisher mailroomPublisher(
      ObjectProvider<ApplicationStore> store, ObjectProvider<OutboxTopics> topics) {
    return new OutboxPublisher(
        SingletonSupplier.of(store::getObject), SingletonSupplier.of(topics::getObject));
  }

  @Bean
  @ConditionalOnBooleanProperty(name = "mailroom.relay", matchIfMissing = true)
  RelayLifecycle mailroomRelay(
      ApplicationContext context, ApplicationStore store, OutboxTopics topics) {
    return new RelayLifecycle(context, store.store().outbox(), topics);
  }
}
