// The Node side of a shared queue: URI QUEUE FORM JOB. It prints what it saw as JSON.
const { MongoClient } = require('mongodb');
const { MongoQueue, MongoQueueV2 } = require('ts-mongo-queue');

const [uri, name, form, job] = process.argv.slice(2);

async function drain(queue, handle) {
  for (let message; (message = await queue.get()); ) {
    handle(message);
    await queue.ack(message.ack);
  }
}

const jobs = {
  // Acknowledges what is there, and then adds three messages and holds the first.
  async exchange(queue) {
    const got = [];
    await drain(queue, (message) => got.push(message.payload));
    await queue.add('held');
    await queue.get();
    await queue.addMany([{ from: 'node', at: new Date(0) }, 'text']);
    return { got, ...(await jobs.count(queue)) };
  },

  async count(queue) {
    return { counts: [await queue.total(), await queue.size(), await queue.inFlight(), await queue.done()] };
  },

  // For the benchmark, with the number of handlers as a further argument.
  async consume(queue) {
    let messages = 0;
    const start = performance.now();
    await Promise.all(Array.from({ length: Number(process.argv[6]) }, () => drain(queue, () => messages++)));
    return { messages, seconds: (performance.now() - start) / 1000 };
  },
};

(async () => {
  const client = await MongoClient.connect(uri);
  const queue = (form === 'dates' ? MongoQueueV2 : MongoQueue)(client.db(), name);
  await queue.createIndexes();
  console.log(JSON.stringify(await jobs[job](queue)));
  await client.close();
})();
