package dev.mailroom.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Gives a parameter of a {@link MailroomListener} a message attribute, converted to the parameter's
 * type. A message without the attribute is rejected, unless the parameter is an {@code Optional} or
 * is annotated as nullable.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.PARAMETER)
public @interface MessageAttribute {
  /** The attribute's name. Without one, the parameter is a {@code Map} of all the attributes. */
  String value() default "";
}
