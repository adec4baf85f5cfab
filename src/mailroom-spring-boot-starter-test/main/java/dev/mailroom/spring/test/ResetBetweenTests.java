package dev.mailroom.spring.test;

import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.test.context.junit.jupiter.SpringExtension;

/** Tests share a context, so each must start without what the one before has left. */
final class ResetBetweenTests implements AfterEachCallback {
  @Override
  public void afterEach(ExtensionContext test) {
    SpringExtension.getApplicationContext(test).getBean(MailroomTester.class).reset();
  }
}
