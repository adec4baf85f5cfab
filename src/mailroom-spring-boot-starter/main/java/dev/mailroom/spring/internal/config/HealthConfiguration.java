package dev.mailroom.spring.internal.config;

import dev.mailroom.consume.ConsumerLoop;
import dev.mailroom.consume.State;
import dev.mailroom.spring.internal.listener.Listeners;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.boot.availability.AvailabilityState;
import org.springframework.boot.availability.LivenessState;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.boot.health.application.LivenessStateHealthIndicator;
import org.springframework.boot.health.application.ReadinessStateHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * Reports the listeners to Actuator. The probes' own indicators take the listeners in, so that the
 * groups {@code liveness} and {@code readiness} need no setting.
 */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(HealthIndicator.class)
@ConditionalOnBooleanProperty(name = "management.health.mailroom.enabled", matchIfMissing = true)
public final class HealthConfiguration {
  @Bean
  HealthIndicator mailroomHealthIndicator(Listeners listeners) {
    return () -> {
      Health.Builder health =
          listeners.loops().values().stream().noneMatch(HealthConfiguration::isFailing)
              ? Health.up()
              : Health.down();
      listeners
          .loops()
          .forEach((topic, loop) -> health.withDetail(topic, loop.whyNotReady().orElse("running")));
      return health.build();
    };
  }

  @Bean
  @ConditionalOnMissingBean(name = "livenessStateHealthIndicator")
  LivenessStateHealthIndicator livenessStateHealthIndicator(
      ApplicationAvailability availability, Listeners listeners) {
    return new LivenessStateHealthIndicator(availability) {
      @Override
      protected AvailabilityState getState(ApplicationAvailability application) {
        return listeners.loops().values().stream().anyMatch(loop -> loop.whyStuck().isPresent())
            ? LivenessState.BROKEN
            : super.getState(application);
      }
    };
  }

  @Bean
  @ConditionalOnMissingBean(name = "readinessStateHealthIndicator")
  @ConditionalOnBooleanProperty(name = "mailroom.readiness-probe", matchIfMissing = true)
  ReadinessStateHealthIndicator readinessStateHealthIndicator(
      ApplicationAvailability availability, Listeners listeners) {
    return new ReadinessStateHealthIndicator(availability) {
      @Override
      protected AvailabilityState getState(ApplicationAvailability application) {
        // A pause is a wait for some other service, which must not take the HTTP traffic away.
        return listeners.loops().values().stream()
                .anyMatch(loop -> isFailing(loop) && loop.state() != State.PAUSED)
            ? ReadinessState.REFUSING_TRAFFIC
            : super.getState(application);
      }
    };
  }

  private static boolean isFailing(ConsumerLoop loop) {
    return loop.whyStuck().isPresent() || loop.outage().isPresent();
  }
}
