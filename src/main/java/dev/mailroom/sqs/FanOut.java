package dev.mailroom.sqs;

import dev.mailroom.Address;
import dev.mailroom.Publisher;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;

/**
 * Sends to several destinations. A message is accepted once all have it, so a retry repeats it
 * where it had arrived already.
 */
record FanOut(List<Publisher> destinations) implements Publisher {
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
    for (Publisher destination : destinations) {
      Receipt receipt = destination.publish(messages);
      accepted.retainAll(new HashSet<>(receipt.accepted()));
      problem = problem == null ? receipt.problem() : problem;
    }
    return new Receipt(accepted, problem);
  }
}
