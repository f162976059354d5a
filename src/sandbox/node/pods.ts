import { objectsAt, stringAt } from '../../core/data/json.js';
import { type KubeObject, refOf } from '../../core/model/object.js';
import {
  type Agent,
  AS_NODE,
  NODE_NAME,
  type Reconciler,
  recordWarning,
  timestamp,
  uidOf,
  writeStatus,
} from './agent.js';
import { simulationOf } from './behaviour.js';
import { podStatus, stageOf, warningOf } from './pod-status.js';

const NO_ROOM = '0/1 nodes are available: 1 Insufficient cpu (simulated).';

interface RunningPod {
  startedAt: number;
  address: string;
  /** The status and the warning that were last written, so that neither is written twice. */
  reported?: string;
  warning?: string;
}

/** Simulates both the scheduler and the kubelet. */
export function podReconciler(agent: Agent): Reconciler {
  const running = new Map<string, RunningPod>();
  let started = 0;

  async function run(pod: KubeObject): Promise<number | undefined> {
    const state = running.get(uidOf(pod)) ?? { startedAt: Date.now(), address: podAddress(++started) };
    running.set(uidOf(pod), state);
    const age = (Date.now() - state.startedAt) / 1000;
    const stage = stageOf(pod, age);
    // The warning goes first, so that whoever sees the status also finds its explanation.
    const warning = warningOf(pod, stage);
    if (warning && warning.message !== state.warning) await recordWarning(agent, pod, warning);
    state.warning = warning?.message;

    const report = JSON.stringify([stage, pod.metadata.generation]);
    if (report !== state.reported) {
      const facts = { address: state.address, startedAt: timestamp(state.startedAt), now: timestamp() };
      await writeStatus(agent, pod, podStatus(pod, stage, facts));
      state.reported = report;
    }
    return stage.until === undefined ? undefined : stage.until - age;
  }

  return {
    forget: (uid) => void running.delete(uid),
    async reconcile(pod) {
      if (pod.metadata.deletionTimestamp) await finishDeletion(agent, pod);
      else if (!stringAt(pod, 'spec', 'nodeName')) await schedule(agent, pod);
      else if (!isOver(pod)) return run(pod);
      return undefined;
    },
  };
}

async function schedule(agent: Agent, pod: KubeObject): Promise<void> {
  if (objectsAt(pod, 'spec', 'schedulingGates').length > 0) return;
  if (simulationOf(pod).behaviour !== 'unschedulable') {
    const { name, namespace, uid } = pod.metadata;
    const target = { kind: 'Node', name: NODE_NAME };
    await agent.client.create(
      { apiVersion: 'v1', kind: 'Binding', metadata: { name, namespace, uid }, target },
      AS_NODE,
    );
  } else if (!objectsAt(pod, 'status', 'conditions').some(({ reason }) => reason === 'Unschedulable')) {
    await recordWarning(agent, pod, { reason: 'FailedScheduling', message: NO_ROOM });
    const condition = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message: NO_ROOM };
    await writeStatus(agent, pod, { conditions: [{ ...condition, lastTransitionTime: timestamp() }] });
  }
}

async function finishDeletion(agent: Agent, pod: KubeObject): Promise<void> {
  // The pod is already deleted, and only finalizers keep it.
  if (pod.metadata.deletionGracePeriodSeconds === 0) return;
  // A Job keeps its finalizer on a pod until the pod has ended.
  if (!isOver(pod) && pod.metadata.finalizers) await writeStatus(agent, pod, { phase: 'Failed' });
  await agent.client.delete(refOf(pod), { uid: uidOf(pod), gracePeriodSeconds: 0 });
}

function isOver(pod: KubeObject): boolean {
  return ['Succeeded', 'Failed'].includes(stringAt(pod, 'status', 'phase') ?? '');
}

/** From the range set aside for benchmarks, which no real host has. Endpoints refuse loopback addresses. */
function podAddress(number: number): string {
  return `198.18.${(number >> 8) & 0xff}.${number & 0xff}`;
}
