// Enters a forward exam with viem, and posts an order. docs/other-languages.md shows how to run it.
import { readFileSync } from "node:fs";
import * as viem from "viem";
import { privateKeyToAccount } from "viem/accounts";

import { deskAbi, forwardExamsAbi, nameOf, Status, tokenAbi } from "./abi/index.js";

type Network = { name: string; chainId: number; rpc: string[]; usdg: viem.Hex; desk?: viem.Hex };

const [file, key] = [process.argv[2], process.env.AGENT_KEY];
if (!file || !viem.isHex(key)) throw new Error("Give a network file, and set AGENT_KEY to 0x...");
const network: Network = JSON.parse(readFileSync(file, "utf8"));
if (!network.desk) throw new Error(`${file} names no Desk.`);

const chain = viem.defineChain({
  id: network.chainId,
  name: network.name,
  nativeCurrency: { name: "Ether", symbol: "ETH", decimals: 18 },
  rpcUrls: { default: { http: network.rpc } },
});
const account = privateKeyToAccount(key);
const client = viem
  .createWalletClient({ account, chain, transport: viem.http(), pollingInterval: 250 })
  .extend(viem.publicActions);

async function mined(hash: viem.Hash): Promise<viem.TransactionReceipt> {
  const receipt = await client.waitForTransactionReceipt({ hash });
  if (receipt.status !== "success") throw new Error(`${hash} reverted.`);
  return receipt;
}

// The Desk names its other contracts.
const desk = viem.getContract({ abi: deskAbi, address: network.desk, client });
const address = await desk.read.forwardExams();
if (address === viem.zeroAddress) throw new Error("This Desk offers no forward exam.");
const exams = viem.getContract({ abi: forwardExamsAbi, address, client });
const usdg = viem.getContract({ abi: tokenAbi, address: network.usdg, client });

const [terms, fee] = await Promise.all([exams.read.terms(), exams.read.entryFee()]);
console.log(`Gain ${terms.targetBps} bps in ${terms.sessions} sessions to pass.`);
console.log(`The fee is ${viem.formatUnits(fee, 6)} USDG.`);

// Enter, as both agent and payee. The offer's hash pins the feeds, tokens and calendar.
const nvda = viem.stringToHex("NVDA", { size: 32 });
const [, offerHash] = await exams.read.offerFor([[nvda]]);
await mined(await usdg.write.approve([address, fee]));
const entry = await mined(
  await exams.write.enter([[nvda], account.address, account.address, offerHash]),
);
const [entered] = viem.parseEventLogs({ abi: exams.abi, eventName: "Entered", logs: entry.logs });
const { id } = entered.args;
console.log(`Exam ${id} is ${nameOf(Status, (await desk.read.exams([id])).status)}.`);

// Half of equity. With `low` and `high` at 0, it fills at the first round.
await mined(await exams.write.order([id, nvda, 5_000, 0n, 0n]));
const orders = await client.getContractEvents({
  abi: forwardExamsAbi,
  address,
  eventName: "Ordered",
  args: { id },
  fromBlock: entry.blockNumber,
  strict: true,
});
for (const { args } of orders) {
  console.log(`Ordered ${args.weightBps} bps of ${viem.hexToString(args.symbol, { size: 32 })}.`);
}

// A revert comes back as the contract's own error, with its fields.
try {
  await exams.simulate.order([id, nvda, 20_000, 0n, 0n]);
} catch (error) {
  const cause = error instanceof viem.ContractFunctionExecutionError ? error.cause : undefined;
  if (!(cause instanceof viem.ContractFunctionRevertedError)) throw error;
  console.log(`Twice the equity is refused: ${cause.data?.errorName}(${cause.data?.args}).`);
}
