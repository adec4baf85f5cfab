package dev.mailroom.cli.internal.demo;

import static dev.mailroom.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.mailroom.operations.internal.FailedMessages;
import dev.mailroom.operations.internal.MessageEditor;
import dev.mailroom.operations.internal.Progress;
import dev.mailroom.operations.internal.RedriveOptions;
import dev.mailroom.operations.internal.Selection;
import dev.mailroom.store.FailedMessage;
import org.junit.jupiter.api.Test;

class SampleShopTest {
  @Test
  void recoversThroughOneRedriveAndOneEdit() throws InterruptedException {
    try (SampleShop shop = new SampleShop()) {
      shop.open();
      FailedMessages failed = FailedMessages.inStore(shop);
      assertThat(failed.summary(Selection.all(), new Progress())).hasSize(3);

      failed.redrive(Selection.all(), RedriveOptions.DEFAULT, new Progress());
      eventually(
          () ->
              assertThat(failed.summary(Selection.all(), new Progress()))
                  .singleElement()
                  .matches(group -> group.messages() == 1 && group.redriven() == 0));
      FailedMessage typo = shop.store().failed(1).get(0);
      assertThat(typo.message().body()).contains("1234");
      String corrected = typo.message().body().replace("1O", "10");
      new MessageEditor(shop).editAndRetry(typo.key(), corrected, RedriveOptions.DEFAULT);

      eventually(() -> assertThat(shop.store().failed(1)).isEmpty());
    }
  }
}
