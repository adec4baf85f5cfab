package dev.mailroom.spring.internal.listener;

import dev.mailroom.Message;
import dev.mailroom.Reject;
import dev.mailroom.internal.Json;
import dev.mailroom.spring.MessageAttribute;
import dev.mailroom.store.Transaction;
import dev.mailroom.store.internal.TransactionRunner;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.AnnotatedMethod;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.convert.ConversionService;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.validation.DirectFieldBindingResult;
import org.springframework.validation.Errors;
import org.springframework.validation.FieldError;
import org.springframework.validation.SmartValidator;
import org.springframework.validation.annotation.ValidationAnnotationUtils;

/**
 * Makes the arguments of listener methods from a message.
 *
 * @param transactionType the store's own kind of transaction, if listeners run in that
 */
record Arguments(BeanFactory beans, @Nullable Class<?> transactionType) {
  private static final ConversionService CONVERSIONS =
      ApplicationConversionService.getSharedInstance();

  /** Other libraries' classes for messages, which are easy to import by mistake. */
  private static final Pattern FOREIGN =
      Pattern.compile(
          "(org\\.springframework\\.messaging|io\\.awspring|software\\.amazon\\.awssdk)\\..*");

  /** Returns how to make each argument, or throws {@link IllegalArgumentException}. */
  List<Function<Message, @Nullable Object>> of(Method method, Class<?> beanClass) {
    List<Function<Message, @Nullable Object>> all = new ArrayList<>();
    boolean hasBody = false;
    for (int i = 0; i < method.getParameterCount(); i++) {
      MethodParameter parameter = new AnnotatedMethod(method).getMethodParameters()[i];
      Class<?> type = parameter.getParameterType();
      MessageAttribute attribute = parameter.getParameterAnnotation(MessageAttribute.class);
      refuseForeignAnnotations(parameter);
      if (attribute != null) {
        all.add(attribute(attribute.value(), parameter));
      } else if (type == Message.class) {
        all.add(message -> message);
      } else if (type == transactionType) {
        all.add(message -> TransactionRunner.current().orElseThrow());
      } else if (Transaction.class.isAssignableFrom(type)) {
        throw new IllegalArgumentException(
            "it cannot take a "
                + type.getSimpleName()
                + " with this store; inject your repositories and MailroomPublisher into its bean");
      } else if (FOREIGN.matcher(type.getName()).matches()) {
        throw new IllegalArgumentException(
            "it cannot take a " + type.getName() + "; take a dev.mailroom.Message");
      } else if (hasBody) {
        throw new IllegalArgumentException(
            "it has two parameters for the body; annotate an attribute with @MessageAttribute");
      } else {
        hasBody = true;
        all.add(
            body(GenericTypeResolver.resolveType(parameter.getGenericParameterType(), beanClass))
                .andThen(validation(parameter)));
      }
    }
    return all;
  }

  /** A parameter with a leftover {@code @Header} would get the body. */
  private static void refuseForeignAnnotations(MethodParameter parameter) {
    for (Annotation annotation : parameter.getParameterAnnotations()) {
      Class<?> type = annotation.annotationType();
      if (FOREIGN.matcher(type.getName()).matches()) {
        throw new IllegalArgumentException(
            "it cannot take @"
                + type.getSimpleName()
                + "; the body needs no annotation, and an attribute takes @MessageAttribute");
      }
    }
  }

  private static Function<Message, Object> body(Type type) {
    if (type == String.class) {
      return Message::body;
    }
    return type == byte[].class ? Message::bytes : message -> message.json(type);
  }

  private UnaryOperator<Object> validation(MethodParameter parameter) {
    Object[] groups =
        Stream.of(parameter.getParameterAnnotations())
            .map(ValidationAnnotationUtils::determineValidationHints)
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
    if (groups == null) {
      return body -> body;
    }
    SmartValidator validator = beans.getBeanProvider(SmartValidator.class).getIfUnique();
    if (validator == null) {
      throw new IllegalArgumentException(
          "its body is to be validated; add spring-boot-starter-validation");
    }
    return body -> {
      Errors errors = new DirectFieldBindingResult(body, "body");
      validator.validate(body, errors, groups);
      if (errors.hasErrors()) {
        throw new Reject("the body is not valid: " + describe(errors));
      }
      return body;
    };
  }

  /** Names only fields and constraints, because a constraint's own text may quote the value. */
  private static String describe(Errors errors) {
    return errors.getAllErrors().stream()
        .map(
            error ->
                (error instanceof FieldError field
                        ? field.getField().replaceAll("(?s)\\[.*]", "[*]")
                        : "it")
                    + " breaks "
                    + error.getCode())
        .distinct()
        .sorted()
        .collect(Collectors.joining(", "));
  }

  private static Function<Message, @Nullable Object> attribute(
      String name, MethodParameter parameter) {
    TypeDescriptor text = TypeDescriptor.valueOf(String.class);
    TypeDescriptor wanted = new TypeDescriptor(parameter);
    if (name.isEmpty()) {
      if (parameter.getParameterType() != Map.class) {
        throw new IllegalArgumentException(
            "its @MessageAttribute needs a name, or a Map for all the attributes");
      }
      return Message::attributes;
    }
    if (!CONVERSIONS.canConvert(text, wanted)) {
      throw new IllegalArgumentException(
          "the attribute \"" + name + "\" cannot be converted to its parameter's type");
    }
    return message -> {
      String value = message.attributes().get(name);
      if (value == null && !parameter.isOptional()) {
        throw new Reject("the message lacks the attribute \"" + name + "\"");
      }
      try {
        return CONVERSIONS.convert(
            typed(value, message.attributeTypes().getOrDefault(name, ""), parameter), wanted);
      } catch (ConversionException | IllegalArgumentException e) {
        throw new Reject(
            "the attribute \""
                + name
                + "\" does not fit "
                + parameter.getParameterType().getSimpleName(),
            e);
      }
    };
  }

  /**
   * A message holds every attribute as text. This decodes a binary or an array attribute, unless
   * the parameter is a string.
   */
  private static @Nullable Object typed(
      @Nullable String value, String type, MethodParameter parameter) {
    if (value == null || parameter.nestedIfOptional().getNestedParameterType() == String.class) {
      return value;
    }
    if (type.startsWith("Binary")) {
      return Base64.getDecoder().decode(value);
    }
    return type.equals("String.Array") ? Json.read(Json.mapper(), List.class, value) : value;
  }
}
