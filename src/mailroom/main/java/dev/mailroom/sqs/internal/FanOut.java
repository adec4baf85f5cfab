package dev.mailroom.sqs.internal;

import dev.mailroom.Publisher;
import dev.mailroom.spi.Address;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Sends to several destinations. A message is accepted once all of them have it, so a retry also
 * goes to those that already do.
 */
public record FanOut(List<Publisher> destinations) implements Publisher {
  @Override
  public List<Address> addresses() {
    return destinations.stream().flatMap(one -> one.addresses().stream()).toList();
  }

  @Override
  public Optional<String> objection(Outgoing message) {
    return destinations.stream().flatMap(one -> one.objection(message).stream()).findFirst();
  }

  @Override
  public Receipt publish(List<Outgoing> messages) {
    List<Outgoing> accepted = new ArrayList<>(messages);
    String problem = null;
    Map<String, String> refused = new HashMap<>();
    Set<String> toRetry = new HashSet<>();
    for (Publisher destination : destinations) {
      Receipt receipt = destination.publish(messages);
      Set<Outgoing> taken = new HashSet<>(receipt.accepted());
      accepted.retainAll(taken);
      problem = problem == null ? receipt.problem() : problem;
      refused.putAll(receipt.refused());
      messages.stream()
          .filter(one -> !taken.contains(one) && !receipt.refused().containsKey(one.id()))
          .forEach(one -> toRetry.add(one.id()));
    }
    // A message counts as refused only once every other destination has accepted it.
    refused.keySet().removeAll(toRetry);
    return new Receipt(accepted, problem, refused);
  }
}
