package dev.mailroom.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.Message;
import dev.mailroom.memory.MemoryStore;
import dev.mailroom.store.spi.DocumentStore;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class WrappedStoreTest {
  private final MemoryStore inner = new MemoryStore();
  private final List<String> calls = new ArrayList<>();

  @Test
  void readsAndCommitsThroughAWrapperThatPassesEveryCallOn() throws Exception {
    apply(wrapper(DocumentStore.class));

    assertThat(calls).contains("get", "commit");
    assertThat(inner.documents("visits")).hasSize(1);
  }

  @Test
  void findsTheStoreBehindAWrapperOfTheApiAlone() throws Exception {
    apply(wrapper(Store.class));

    assertThat(inner.documents("visits")).hasSize(1);
  }

  private static void apply(Store store) throws Exception {
    InboxIterator iterator =
        (message, changes) -> {
          boolean known = changes.get("visits", "ada", Map.class).isPresent();
          changes.upsert("visits", "ada", Map.of("returning", known));
        };
    Inbox.of(store, "visits", iterator).handle(Message.builder("doors", "1", "{}").build());
  }

  private Store wrapper(Class<? extends Store> type) {
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          calls.add(method.getName());
          return method.invoke(inner, arguments);
        };
    return (Store) Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler);
  }
}
