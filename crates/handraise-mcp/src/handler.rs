//! The protocol's methods, over either transport.

use std::sync::Arc;

use handraise::text::with_causes;
use handraise_inbox::Error;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, InitializeRequestParams,
    InitializeResult, ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams,
    ReadResourceResponse, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::call::ToolCall;
use crate::connection::{Connection, Receipt};
use crate::host::Host;
use crate::tools::{self, Order, Unreadable};
use crate::{Server, dialog, reply, resource};

/// What the tools need from a transport.
pub(crate) trait Link: Send + Sync + 'static {
    /// The asker that sent this call.
    fn connection(
        &self,
        context: &RequestContext<RoleServer>,
    ) -> impl Future<Output = Result<Arc<Connection>, String>> + Send;

    /// Collects `receipt` once the reply to this call has left.
    fn collect_when_sent(&self, context: &RequestContext<RoleServer>, receipt: Receipt);
}

pub(crate) struct Handler<L> {
    pub(crate) server: Server,
    pub(crate) link: L,
    pub(crate) closing: CancellationToken,
}

impl<L: Link> ServerHandler for Handler<L> {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::builder().enable_tools().build();
        // A host adds tools of its own for a server that has resources, and each turn pays for them.
        capabilities.resources = self.server.disk.is_none().then(Default::default);
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("handraise", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::instructions(self.server.dialect))
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        let mut result = self.negotiate_initialize(&request)?;
        context.peer.set_peer_info(request);
        if Host::of(&context).distrusts_results() {
            *result.instructions.get_or_insert_default() += tools::TRUST_RESULTS;
        }
        Ok(result)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::list(
            self.server.dialect,
        )))
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let connection = self.link.connection(&context).await;
        let connection = connection.map_err(|cause| ErrorData::internal_error(cause, None))?;
        Ok(resource::read(&connection.inbox, &params.uri).await?.into())
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let started = Instant::now();
        let returning = dialog::returning(&params);
        let order = match tools::read(self.server.dialect, &params.name, params.arguments) {
            Ok(order) => order,
            Err(unknown @ Unreadable::UnknownTool { .. }) => {
                return Err(ErrorData::invalid_params(unknown.to_string(), None));
            }
            Err(refusal) => return Ok(reply::error(refusal).into()),
        };
        let connection = match self.link.connection(&context).await {
            Ok(connection) => connection,
            Err(cause) => return Ok(reply::error(failure(&cause)).into()),
        };
        let host = Host::of(&context);
        let call = ToolCall {
            server: &self.server,
            connection: &connection,
            context: &context,
            asker: connection.asker(&host),
            host,
            started,
            closing: &self.closing,
        };
        let done = match (returning, order) {
            (Some((shown, reply)), Order::Ask(_) | Order::Wait(_)) => {
                call.resume(shown, reply).await
            }
            (_, order) => call.run(order).await,
        };
        Ok(match done {
            Ok((response, receipt)) => {
                if let Some(receipt) = receipt.filter(|_| !context.ct.is_cancelled()) {
                    self.link.collect_when_sent(&context, receipt);
                }
                response
            }
            Err(unknown @ Error::NotFound { .. }) => reply::error(format!(
                "`id` is unknown: {unknown}. Give the id of an earlier result."
            ))
            .into(),
            // A second try would fail alike, and the user's word cannot stand in for a rule's people.
            Err(refusal @ (Error::Invalid(_) | Error::Forbidden(_))) => reply::error(format!(
                "The call was refused: {refusal}. You have no answer or approval. Do not guess: \
                 correct the call if the mistake is yours, and otherwise tell the user of this error."
            ))
            .into(),
            Err(error) => reply::error(failure(&with_causes(&error))).into(),
        })
    }
}

fn failure(cause: &str) -> String {
    format!(
        "There is no answer, because handraise failed: {cause}. Do not guess. Try the same call \
         once more, and if it fails again, put your question and this error to the user directly."
    )
}
