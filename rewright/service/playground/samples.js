const chat = (...texts) => texts.map((content, place) => ({ role: place % 2 ? "assistant" : "user", content }));
const persona = { name: "The member", identity: "Sits on the health committee of Estonia's Riigikogu." };
const system = "Checkout cannot start without PostgreSQL, and sends optional traces to Jaeger.";

export const SAMPLES = {
  expand: {
    "A pronoun": { history: chat("Who runs Nvidia?", "Jensen Huang."), question: "Where did he study?" },
    "A fragment": { history: chat("How tall is K2?", "8,611 m."), question: "and Denali?" },
    "A new topic": { history: chat("How tall is K2?", "8,611 m."), question: "Is it safe to freeze rice?" },
  },
  search: {
    "Recent news": { persona, question: "What's new in hospital funding?" },
    "A named person": { persona, question: "Does Kaja back NATO spending?" },
  },
  analyze: {
    Typos: { domain: "equity", query: "how mny pts in ech plan" },
    Vague: { domain: "equity", query: "pull up info on maria" },
    "A follow-up": { domain: "equity", history: chat("NSO grants in Canada", "42 rows"), query: "which were exercised recently" },
  },
  plan: {
    "With a packet": {
      query: "Oppose the motion to dismiss",
      research_type: "opposition_brief",
      context_packet: {
        jurisdiction: "Northern District of California",
        key_statutes: ["15 U.S.C. § 2310(d)"],
        opposing_argument: "The warranty had run out before the defect appeared",
        our_position: "The defect was latent, and was reported in time",
      },
    },
    "Without one": { query: "How do heat pumps perform in cold climates?", count: 5 },
  },
  answer: {
    "A fault": {
      files: { "pool.ini": "# changed in Tuesday's deploy, from 40\nmax_connections = 4" },
      question: "Requests have timed out under load since Tuesday. Why?",
    },
    "A simple fact": { question: "What is the capital of Portugal?" },
  },
  notes: {
    "An outdated note": {
      history: chat("We finished moving the queue to Kafka."),
      notes: [{ id: "n1", text: "Deploys run on Fridays" }, { id: "n2", text: "The queue is RabbitMQ" }],
    },
  },
  entities: { "A system": { text: system } },
  relations: { "A system": { text: system, entities: ["Checkout", "PostgreSQL", "Jaeger"], types: ["USES", "DEPENDS_ON"] } },
};
