//! The systems that the sample projects call: small HTTP services with their state in memory. Each has its
//! own kind of authentication, enforces its own rules, and serves its OpenAPI document at `/openapi.yaml`.

pub mod chat;
pub mod contacts;
pub mod crm;
pub mod erp;
pub mod facilities;
pub mod pay;
mod service;
pub mod wms;

use std::io;

pub use service::{Running, System};

/// Where each system listens on 127.0.0.1. The default, 0, takes a free port.
#[derive(Debug, Clone, Copy, Default)]
pub struct Ports {
    pub wms: u16,
    pub erp: u16,
    pub crm: u16,
    pub facilities: u16,
    pub pay: u16,
    pub contacts: u16,
    pub chat: u16,
}

/// All of them. They stop when this is dropped.
pub struct Systems {
    pub wms: Running<wms::Wms>,
    pub erp: Running<erp::Erp>,
    pub crm: Running<crm::Crm>,
    pub facilities: Running<facilities::Facilities>,
    pub pay: Running<pay::Pay>,
    pub contacts: Running<contacts::Contacts>,
    pub chat: Running<chat::Chat>,
}

impl Systems {
    /// They start with the records that the sample projects have under `data/`.
    pub async fn start(ports: Ports) -> io::Result<Self> {
        Ok(Self {
            wms: Running::start(ports.wms).await?,
            erp: Running::start(ports.erp).await?,
            crm: Running::start(ports.crm).await?,
            facilities: Running::start(ports.facilities).await?,
            pay: Running::start(ports.pay).await?,
            contacts: Running::start(ports.contacts).await?,
            chat: Running::start(ports.chat).await?,
        })
    }

    /// The `ONTACT_SYSTEM_*_URL` and `ONTACT_SECRET_*` variables that point a host at them.
    pub fn variables(&self) -> Vec<(String, String)> {
        let systems = [
            self.wms.variables(),
            self.erp.variables(),
            self.crm.variables(),
            self.facilities.variables(),
            self.pay.variables(),
            self.contacts.variables(),
            self.chat.variables(),
        ];
        systems.into_iter().flatten().chain([pay::Pay::webhook_secret()]).collect()
    }

    /// Adds a shipment in transit to the WMS, and its open purchase order to the ERP.
    pub fn add_shipment(&self, shipment_no: &str, po_no: &str, delay_days: u32) {
        self.wms.state().add_shipment(shipment_no, wms::Status::InTransit, delay_days);
        self.erp.state().add_order(po_no, erp::Status::Open);
    }
}
