package dev.mailroom.spring.internal.config;

import dev.mailroom.spring.MailroomProperties.StoreType;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.context.annotation.Conditional;

/** Limits beans to the applications that use one of these stores. */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@Conditional(StoreCondition.class)
@interface ConditionalOnStore {
  StoreType[] value();
}
