declare module '*?wasm' {
  const hex: string;
  export default hex;
}

declare module '*?wasm-shared' {
  const hex: string;
  export default hex;
}
