package dev.mailroom.spring.internal.listener;

import dev.mailroom.Message;
import dev.mailroom.MessageIterator;
import dev.mailroom.internal.LogContext;
import dev.mailroom.spring.MailroomListener;
import dev.mailroom.spring.internal.transaction.SpringTransactions;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.scheduling.annotation.Async;
import org.springframework.stereotype.Component;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * One method with {@link MailroomListener}, on its bean.
 *
 * @param method the method as its class declares it, with its annotations
 */
record ListenerMethod(Object bean, Class<?> beanClass, Method method, MailroomListener annotation) {
  private static final TransactionAttributeSource TRANSACTIONAL =
      new AnnotationTransactionAttributeSource(false);

  private static final Set<Integer> LEAVING_THE_TRANSACTION =
      Set.of(
          TransactionDefinition.PROPAGATION_REQUIRES_NEW,
          TransactionDefinition.PROPAGATION_NOT_SUPPORTED,
          TransactionDefinition.PROPAGATION_NEVER);

  /** The annotations of Spring, Spring Retry and Resilience4j. */
  private static final Set<String> RETRYING = Set.of("Retryable", "Retry");

  /** Finds the methods of all beans, lazy ones included. */
  static List<ListenerMethod> findAll(ConfigurableListableBeanFactory beans) {
    List<ListenerMethod> found = new ArrayList<>();
    for (String name : beans.getBeanNamesForType(Object.class)) {
      Class<?> type =
          ScopedProxyUtils.isScopedTarget(name)
              ? null
              : AutoProxyUtils.determineTargetClass(beans, name);
      if (type != null && !isSprings(type)) {
        annotatedIn(type)
            .forEach(
                (method, annotation) ->
                    found.add(
                        new ListenerMethod(
                            beans.getBean(name),
                            ClassUtils.getUserClass(type),
                            method,
                            annotation)));
      }
    }
    found.sort(Comparator.comparing(ListenerMethod::toString));
    return found;
  }

  private static boolean isSprings(Class<?> type) {
    return type.getName().startsWith("org.springframework.")
        && !AnnotatedElementUtils.hasAnnotation(type, Component.class);
  }

  private static Map<Method, MailroomListener> annotatedIn(Class<?> type) {
    MethodIntrospector.MetadataLookup<MailroomListener> lookUp =
        method -> AnnotatedElementUtils.findMergedAnnotation(method, MailroomListener.class);
    try {
      return MethodIntrospector.selectMethods(type, lookUp);
    } catch (IllegalStateException e) {
      // A library's bean may have methods for optional classes that are not there.
      LogContext.LOG.debug("cannot search {} for listeners", type.getName(), e);
      return Map.of();
    }
  }

  /** Returns the iterator that calls the method, or throws {@link IllegalArgumentException}. */
  MessageIterator iterator(Arguments arguments) {
    if (method.getReturnType() != void.class) {
      throw new IllegalArgumentException(
          "it must return void, because the message is acknowledged when it returns");
    }
    if (AnnotatedElementUtils.hasAnnotation(method, Async.class)
        || AnnotatedElementUtils.hasAnnotation(beanClass, Async.class)) {
      throw new IllegalArgumentException(
          "with @Async its message would be acknowledged before it has run; remove that, and set its concurrency");
    }
    if (Stream.of(method, beanClass)
        .flatMap(
            annotated ->
                MergedAnnotations.from(annotated, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                    .stream())
        .anyMatch(one -> RETRYING.contains(one.getType().getSimpleName()))) {
      throw new IllegalArgumentException(
          "a retry inside its transaction would commit the effects of every try; remove the annotation, and set its retryDelays");
    }
    if (AopUtils.isCglibProxy(bean) && Modifier.isFinal(method.getModifiers())) {
      throw new IllegalArgumentException("its bean is a proxy, so it must not be final");
    }
    Method invocable = AopUtils.selectInvocableMethod(method, bean.getClass());
    ReflectionUtils.makeAccessible(invocable);
    List<Function<Message, @Nullable Object>> parameters = arguments.of(method, beanClass);
    return message -> {
      try {
        invocable.invoke(bean, parameters.stream().map(one -> one.apply(message)).toArray());
      } catch (InvocationTargetException e) {
        ReflectionUtils.rethrowException(e.getTargetException());
      }
    };
  }

  /** Returns what its {@code @Transactional} asks for, unless that would leave the mark behind. */
  Optional<TransactionAttribute> transaction(SpringTransactions transactions, BeanFactory beans) {
    TransactionAttribute asked = TRANSACTIONAL.getTransactionAttribute(method, beanClass);
    if (asked == null) {
      return Optional.empty();
    }
    String manager = asked.getQualifier();
    if (LEAVING_THE_TRANSACTION.contains(asked.getPropagationBehavior())
        || (StringUtils.hasText(manager)
            && !transactions.isOf(
                BeanFactoryAnnotationUtils.qualifiedBeanOfType(
                    beans, TransactionManager.class, manager)))) {
      throw new IllegalArgumentException(
          "its @Transactional leaves the transaction that holds the message's mark, so its effects could commit twice; use the default propagation and transaction manager");
    }
    return Optional.of(asked);
  }

  @Override
  public String toString() {
    return "the listener "
        + ClassUtils.getShortName(beanClass)
        + "."
        + method.getName()
        + Stream.of(method.getParameterTypes())
            .map(Class::getSimpleName)
            .collect(Collectors.joining(", ", "(", ")"));
  }
}
