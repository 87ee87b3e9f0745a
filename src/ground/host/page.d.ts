/** An entry and all that it imports, bundled for a browser when the program is built. */
declare module "*?page" {
  const page: { script: string; style: string };
  export default page;
}
