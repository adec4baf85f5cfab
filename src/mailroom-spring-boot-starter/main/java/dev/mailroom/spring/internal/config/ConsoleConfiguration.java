package dev.mailroom.spring.internal.config;

import dev.mailroom.console.internal.Console;
import dev.mailroom.console.internal.ConsoleOptions;
import dev.mailroom.internal.LogContext;
import dev.mailroom.spring.MailroomProperties;
import dev.mailroom.spring.internal.ApplicationStore;
import dev.mailroom.spring.internal.OutboxTopics;
import dev.mailroom.spring.internal.StartRefused;
import dev.mailroom.spring.internal.console.ApplicationDeployment;
import dev.mailroom.spring.internal.console.ConsoleServlet;
import dev.mailroom.spring.internal.listener.Listeners;
import dev.mailroom.spring.internal.transaction.OutboxPublisher;
import dev.mailroom.store.spi.InboxStore;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.util.ClassUtils;

/** The web console, if a property gives it a path. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnProperty("mailroom.console.path")
public final class ConsoleConfiguration {
  private static final String CONSOLE = "dev.mailroom.console.internal.Console";

  @Bean
  @Lazy(false)
  InitializingBean mailroomConsoleCheck(ApplicationContext context) {
    return () -> {
      if (!ClassUtils.isPresent(CONSOLE, context.getClassLoader())
          || context.getBeanNamesForType(ApplicationStore.class).length == 0) {
        throw new StartRefused(
            "mailroom.console.path needs the artifact mailroom-console, and a store");
      }
      // A web application may start without its server, as in a test.
      if (!context.containsBean("mailroomConsoleServlet")) {
        LogContext.LOG.warn("the console is not served, because there is no servlet web server");
      }
    };
  }

  /** Its methods name classes that may be missing, so it loads only if they are there. */
  @Configuration(proxyBeanMethods = false)
  @ConditionalOnProperty("mailroom.console.path")
  @ConditionalOnClass(name = CONSOLE)
  @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
  @ConditionalOnStore({
    MailroomProperties.StoreType.POSTGRES,
    MailroomProperties.StoreType.MONGODB,
    MailroomProperties.StoreType.DYNAMODB
  })
  static final class Served {
    @Bean
    Console mailroomConsole(
        ApplicationStore store,
        Listeners listeners,
        OutboxTopics topics,
        OutboxPublisher publisher,
        MailroomProperties properties) {
      return new Console(
          new ApplicationDeployment(InboxStore.of(store.store()), listeners, topics, publisher),
          new ConsoleOptions(properties.console().readOnly(), properties.console().hideBodies()));
    }

    @Bean
    ServletRegistrationBean<ConsoleServlet> mailroomConsoleServlet(
        Console console, MailroomProperties properties) {
      String path = String.valueOf(properties.console().path()).replaceFirst("/$", "");
      if (!path.matches("(/[\\w.~-]+)+")) {
        throw new StartRefused("mailroom.console.path must be a path such as /admin/mailroom");
      }
      ServletRegistrationBean<ConsoleServlet> servlet =
          new ServletRegistrationBean<>(
              new ConsoleServlet(console, properties.console().role()), path + "/*");
      servlet.setMultipartConfig(ConsoleServlet.UPLOADS);
      return servlet;
    }
  }
}
