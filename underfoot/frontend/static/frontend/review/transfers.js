// Sends files into a draft by tus, a few at a time. Each goes on from whatever the server already has of it.
import { gettext } from "../js/words.js";
import { Refusal, csrf } from "./api.js";

const ENDPOINT = "/api/v1/transfers/";
const AT_ONCE = 3;
const CHUNK_BYTES = 64e6;
const RETRIES_MS = [0, 1000, 3000, 5000, 10_000, 20_000, 30_000, 60_000];

function reason({ originalResponse: answer }) {
  if (!answer) return gettext("The connection was lost, or the file could no longer be read.");
  const isJson = answer.getHeader("Content-Type")?.includes("json") && answer.getBody();
  return new Refusal(answer.getStatus(), isJson ? JSON.parse(answer.getBody()) : null).message;
}

/** The address of a file whose name the server knows. It keeps what it has only if the size and the date agree too. */
async function announced(file, metadata) {
  const encoded = (text) => btoa(String.fromCharCode(...new TextEncoder().encode(text)));
  const pairs = Object.entries(metadata).map(([key, value]) => `${key} ${encoded(value)}`);
  const headers = { ...csrf(), "Tus-Resumable": "1.0.0", "Upload-Length": file.size, "Upload-Metadata": pairs.join() };
  return (await fetch(ENDPOINT, { method: "POST", headers }).catch(() => null))?.headers.get("Location");
}

export class Transfers {
  isPaused = false;
  isRetrying = false;
  #stops = new Set();

  constructor(survey) {
    this.survey = survey;
  }

  /** Sets each item's `sent` as it goes, and then its `isDone` or its `fault`. Files added meanwhile are sent too. */
  async send(files) {
    const taken = new Set();
    const next = () => [...files.values()].find((item) => item.file && !item.isDone && !taken.has(item));
    const work = async () => {
      for (let item; !this.isPaused && (item = next());) {
        taken.add(item);
        await this.#one(item);
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
  }

  pause() {
    this.isPaused = true;
    for (const stop of this.#stops) stop();
  }

  async #one(item) {
    const { name, file, role } = item;
    const { promise: ended, resolve } = Promise.withResolvers();
    const metadata = { survey: this.survey, filename: name, fingerprint: `${file.lastModified}`, role: role ?? "" };
    const upload = new tus.Upload(file, {
      endpoint: ENDPOINT,
      uploadUrl: item.id && (await announced(file, metadata)),
      metadata,
      headers: csrf(),
      chunkSize: CHUNK_BYTES,
      retryDelays: RETRIES_MS,
      storeFingerprintForResuming: false,
      onUploadUrlAvailable: () => (item.id = Number(upload.url.match(/(\d+)\/$/)[1])),
      onProgress: (sent) => {
        item.sent = sent;
        this.isRetrying = false;
      },
      onShouldRetry: ({ originalResponse: answer }) =>
        (this.isRetrying = !answer || [409, 423, 502, 503, 504].includes(answer.getStatus())),
      onSuccess: () => resolve({ isDone: true }),
      onError: (error) => resolve({ fault: reason(error) }),
    });
    const stop = () => upload.abort().then(() => resolve({}));
    this.#stops.add(stop);
    item.fault = "";
    if (this.isPaused) resolve({});
    else upload.start();
    Object.assign(item, await ended);
    this.#stops.delete(stop);
  }
}
