import { balance } from 'curvecut';

globalThis.balance = balance;
