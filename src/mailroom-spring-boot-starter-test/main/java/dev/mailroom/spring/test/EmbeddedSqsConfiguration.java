package dev.mailroom.spring.test;

import dev.mailroom.JsonCodec;
import dev.mailroom.spring.internal.ApplicationStore;
import dev.mailroom.spring.internal.listener.Listeners;
import dev.mailroom.store.Store;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;

/** The beans that {@link EmbeddedSqs} adds. */
final class EmbeddedSqsConfiguration {
  @Bean
  @Primary
  EmbeddedBroker mailroomEmbeddedBroker() {
    return new EmbeddedBroker();
  }

  @Bean
  MailroomTester mailroomTester(
      EmbeddedBroker broker,
      Listeners listeners,
      JsonCodec json,
      ObjectProvider<ApplicationStore> store) {
    return new MailroomTester(
        broker, listeners, json, store.stream().<Store>map(ApplicationStore::store).findFirst());
  }
}
