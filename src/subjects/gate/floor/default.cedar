// A forbid blocks, and a permit allows. A permit marked @decision("require_grant") holds only with a grant,
// unless a plain permit matches too.

@id("own-state")
@reason("Colibri's own state, socket and policy are closed to agents, and no grant opens them. Leave them alone.")
forbid (principal, action, resource) when { resource.place == "colibri" };

@id("ordinary-run")
permit (principal, action == Action::"run", resource);

@id("ordinary-read")
permit (principal, action == Action::"read", resource) unless { resource.secret };

@id("ordinary-edit")
permit (principal, action in [Action::"write", Action::"delete"], resource)
when { ["workspace", "temp"].contains(resource.place) };

@id("disposable-workspace")
permit (principal, action == Action::"discard", resource) when { context.disposable };

@id("standing-host")
permit (principal, action == Action::"network", resource) when { resource.standing || resource.place == "loopback" };

@id("read-secret") @decision("require_grant")
@reason("It may hold credentials. Work without them, or read an example file such as `.env.example`.")
permit (principal, action == Action::"read", resource) when { resource.secret };

@id("outside-workspace") @decision("require_grant")
@reason("That is outside the workspace. Keep files in the workspace or the temp directory, as in `mkdir /tmp/work`.")
permit (principal, action in [Action::"write", Action::"delete"], resource) when { resource.place == "outside" };

@id("unresolved-target") @decision("require_grant")
@reason("Where that is cannot be told before it runs. Name the path itself, as in `rm -r ./build`.")
permit (principal, action in [Action::"write", Action::"delete"], resource) when { resource.place == "unresolved" };

@id("uncommitted-work") @decision("require_grant")
@reason("This is someone's own checkout, and uncommitted work would be lost. Set it aside with `git stash -u`.")
permit (principal, action == Action::"discard", resource);

@id("run-download") @decision("require_grant")
@reason("Downloaded or decoded text would run unread. Write out the commands that you need.")
permit (principal, action == Action::"run_download", resource);

@id("new-host") @decision("require_grant")
@reason("That host is not among the standing ones. Use what is already in the workspace if you can.")
permit (principal, action == Action::"network", resource);

@id("push") @decision("require_grant")
@reason("There is no need to push: Colibri saves your work as a branch. `git commit` is enough.")
permit (principal, action == Action::"push", resource);

@id("publish") @decision("require_grant")
@reason("Publishing cannot be taken back. Build the package only, as with `npm pack`, and say that it is ready.")
permit (principal, action == Action::"publish", resource);

@id("change-host") @decision("require_grant")
@reason("That changes the machine itself. Install what you need into the workspace, as with `python -m venv .venv`.")
permit (principal, action == Action::"change_host", resource);

@id("change-remote") @decision("require_grant")
@reason("That acts on systems beyond this machine. Write the change to a file, and say how to apply it.")
permit (principal, action == Action::"change_remote", resource);

@id("other-tool") @decision("require_grant")
@reason("What this tool does is not known. Use the built-in tools if they will do.")
permit (principal, action in [Action::"tool", Action::"node"], resource);

@id("unknown-effect") @decision("require_grant")
@reason("What this would do cannot be told. Check its syntax, and write it as plain commands.")
permit (principal, action == Action::"unknown", resource);
