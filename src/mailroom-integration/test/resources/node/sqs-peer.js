// npm's sqs-consumer as a contender of the benchmark: "plain" or "tuned". It speaks as Contender.java does.
const http = require('node:http');
const readline = require('node:readline');
const { setTimeout: sleep } = require('node:timers/promises');
const { SQSClient } = require('@aws-sdk/client-sqs');
const { Consumer } = require('sqs-consumer');

const tuned = process.argv[2] === 'tuned';

function meter(job, report) {
  let started = 0;
  let done = 0;
  const marks = [];
  return async (message) => {
    const slow = ++started % 100 === 0;
    if (job.work !== 'NOTHING') await sleep(job.work === 'STEADY' ? 50 : slow ? 2000 : 10);
    if (++done === job.messages / 10 || done === (job.messages * 9) / 10) {
      const { user, system } = process.cpuUsage();
      marks.push({ millis: performance.now(), cpu: user + system });
    }
    if (done === job.messages) {
      const timed = job.messages * 0.8;
      report({ perSecond: (timed * 1000) / (marks[1].millis - marks[0].millis), cpuMicros: (marks[1].cpu - marks[0].cpu) / timed, compiling: 0 });
    }
    return message;
  };
}

// A consumer works on one batch at a time, so concurrency is consumers times batchSize.
// Tuned, it deletes in batches, and where one slow message would hold up nine it takes them singly.
function start(job, handle) {
  const batchSize = tuned && job.work === 'MIXED' ? 1 : 10;
  const sqs = new SQSClient(tuned ? { requestHandler: { httpAgent: new http.Agent({ keepAlive: true, maxSockets: 200 }) } } : {});
  const handler = tuned ? { handleMessageBatch: (messages) => Promise.all(messages.map(handle)) } : { handleMessage: handle };
  return Array.from({ length: job.concurrency / batchSize }, () => {
    const consumer = Consumer.create({ queueUrl: job.queueUrl, sqs, batchSize, waitTimeSeconds: 1, ...handler });
    consumer.start();
    return consumer;
  });
}

(async () => {
  let consumers = [];
  for await (const line of readline.createInterface({ input: process.stdin })) {
    if (line === 'stop') {
      consumers.forEach((consumer) => consumer.stop());
      await sleep(1200); // The last polls end.
      console.log('stopped');
    } else {
      const job = JSON.parse(line);
      consumers = start(job, meter(job, (result) => console.log(JSON.stringify(result))));
    }
  }
})();
